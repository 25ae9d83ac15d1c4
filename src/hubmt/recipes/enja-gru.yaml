# The reference GRU for English to Japanese. Give it no --valid: it splits its own.
format_version: 1

max_pairs: 25000
valid_share: 0.2

tokenizer: words
word_split: spaces
lowercase: false
vocab_size: 30000
min_count: 2
max_tokens: 128
max_output_tokens: 20

architecture: rnn
cell: gru
embedding_width: 256
width: 256
encoder_layers: 1
decoder_layers: 1
bidirectional: false
reverse_source: false
attention: none
tie_word_embeddings: false
dropout: 0
teacher_forcing: 0.2
forcing_draw: batch

batch_sentences: 64
optimizer: adamw  # With no weight decay, this is Adam.
weight_decay: 0
adam_beta2: 0.999
learning_rate: 0.001
schedule: constant
warmup_steps: 0
label_smoothing: 0
clip_norm: null
average_decay: 0

max_epochs: 10
validate_every: epoch
best_by: bleu
bleu_tokenizer: none  # The corpus is already split into words.
patience: null
length_penalty: 1
