# Spanish to the nine languages of AmericasNLP 2021, in one model.
format_version: 1
vocab_size: 4000
max_tokens: 128
encoder_layers: 2
decoder_layers: 3
width: 128
feed_forward: 384
batch_tokens: 1536
dropout: 0.05
augment: 0.1
sampling_temperature: 5
max_valid_pairs: 150
piece_sharing: false
max_minutes: 45
