# The reference deep-encoder Transformer for OpenSubtitles, English to Malay. See docs/english-malay.md.
format_version: 1

tokenizer: lowercase-bpe
vocab_size: 16000
max_tokens: 144
max_output_tokens: 128

architecture: transformer
width: 512
heads: 8
feed_forward: 2048
encoder_layers: 6
decoder_layers: 2
dropout: 0.1

learning_rate: 0.0005
warmup_steps: 8000

# The original does not report these, so they are ours, as the sinusoid positions are.
positions: sinusoids
batch_tokens: 4096
optimizer: adamw
weight_decay: 0.01
schedule: linear
label_smoothing: 0.1
max_epochs: 16
validate_every: 5000
length_penalty: 1
