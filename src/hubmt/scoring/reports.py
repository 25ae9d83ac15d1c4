"""The reports of `hubmt eval` and `hubmt compare`, as text for a terminal."""

from collections.abc import Mapping
from typing import Any

from hubmt.messages import clipped, count, table
from hubmt.scoring.metrics import METRIC_NAMES, describe_cuts
from hubmt.scoring.records import BESIDE, Comparison, Sample
from hubmt.translation.verdicts import beside_the_scores

FEEDS = {"teacher_forced": "teacher-forced", "free_running": "free-running"}
LIKELIHOOD_DIGITS = {"loss": 4, "perplexity": 2, "bits_per_token": 2}
SIGNIFICANT = 0.05


def heading(report: Mapping[str, Any]) -> str:
    decoding = f", {count(report['beams'], 'beam')}" if report["beams"] else ""
    engine = f", engine {report['engine']}" if report.get("engine") else ""
    return f"{count(report['sentences'], 'sentence')}, protocol {report['protocol']}{decoding}{engine}"


def sample_text(sample: Sample, translations: list[tuple[str, str]]) -> str:
    lines = [(f"line {sample['line']:,}", sample["source"]), ("reference", sample["reference"])]
    lines += translations
    width = max(len(name) for name, _ in lines)
    return "\n".join(f"{name:<{width}}  {text}" for name, text in lines)


def evaluation_text(report: Mapping[str, Any]) -> str:
    scores = [
        f"{name:<7}{report[key]:6.2f}  {report['signatures'][key]}" for key, name in METRIC_NAMES.items()
    ]
    if report["bleu_cuts"]:
        scores = [*scores[1:], scores[0], describe_cuts(report["bleu_cuts"])]
    scores += [beside_the_scores(*(report[key] for key in BESIDE)), report["verdict"]]
    if report["seen_in_training"] is not None:
        scores.append(f"{report['seen_in_training']:,} of these sources also occur in the training data.")
    if terms := report["terms"]:
        scores.append(f"{terms['used']:,} of the {terms['found']:,} glossary terms in the sources were used.")
    parts = ["\n".join([heading(report), *scores])]
    if report["audit"]:
        parts.append(audit_text(report))
    if report["teacher_forced"]:
        rows = [
            [name, *(f"{report[key][figure]:,.{digits}f}" for figure, digits in LIKELIHOOD_DIGITS.items())]
            for key, name in FEEDS.items()
        ]
        header = [count(report["loss_sentences"], "sentence"), "loss", "perplexity", "bits a token"]
        parts.append(table([header, *rows]))
    parts += [sample_text(sample, [("model", sample["translation"])]) for sample in report["samples"]]
    return "\n\n".join(parts)


def audit_text(report: Mapping[str, Any]) -> str:
    audit = report["audit"]
    columns = METRIC_NAMES | {"length_ratio": "length ratio"}
    rows = [["references", "sentences", *columns.values()]]
    for name, number, scores in (
        ("all", report["sentences"], report),
        ("clean", audit["clean_sentences"], audit["clean"]),
    ):
        rows.append([name, f"{number:,}", *(f"{scores[key]:.2f}" if scores else "" for key in columns)])
    rows += [
        [f"marked {reason}", f"{number:,}", *[""] * len(columns)]
        for reason, number in audit["reasons"].items()
    ]
    firsts = {one["reason"]: one for one in reversed(audit["marked"])}
    examples = [
        f"{reason}, line {one['line']:,}: {clipped(one['reference'], 70)}" for reason, one in firsts.items()
    ]
    return "\n".join([table(rows), *reversed(examples)])


def comparison_text(report: Comparison) -> str:
    models = report["models"]
    titles = [cell for name in METRIC_NAMES.values() for cell in (name, "p")]
    rows = [["model", "parameters", "engine", "sentences/s", *titles, "length ratio"]]
    for model in models:
        row = [model["model"], f"{model['parameters']:,}", model["engine"]]
        row.append(f"{model['sentences_per_second']:,.1f}")
        for key in METRIC_NAMES:
            p_value = model["p_values"][key]
            verdict = "" if p_value is None else f"{p_value:.3f}{'*' if p_value < SIGNIFICANT else ' '}"
            row += [f"{model[key]:.2f} ± {model['intervals'][key]:.2f}", verdict]
        rows.append([*row, f"{model['length_ratio']:.2f}"])
    legend = f"±: 95% confidence interval. p: paired test against the first model; * if under {SIGNIFICANT}."
    signatures = [f"{name:<7}{report['signatures'][key]}" for key, name in METRIC_NAMES.items()]
    names = [model["model"] for model in models]
    samples = [
        sample_text(one, list(zip(names, one["translations"], strict=True))) for one in report["samples"]
    ]
    return "\n\n".join([f"{heading(report)}\n{table(rows)}", "\n".join([legend, *signatures]), *samples])
