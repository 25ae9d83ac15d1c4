def test_standard_input_is_translated_line_for_line(cli, reverser):
    result = cli("translate", "--model", reverser, stdin=b"\xef\xbb\xbfant bee cat\r\n\r\ndog eel")
    assert (result.code, result.out, result.err) == (0, "cat bee ant\n\neel dog\n", "")


def test_without_a_model_it_says_that_it_uses_the_embedded_one(cli):
    result = cli("translate", stdin=b"Two dogs are playing in the snow.\n")
    assert result.out == "Zwei Hunde spielen im Schnee.\n"
    assert "en-de, the embedded model" in result.err


def test_bad_input_gets_one_clear_line(cli, tmp_path):
    assert "line 2, is not UTF-8" in cli.refusal("translate", stdin=b"fine\nbad \xff\n")
    assert "does not exist" in cli.refusal("translate", tmp_path / "missing.txt")
    assert "Is a directory" in cli.refusal("translate", tmp_path)
