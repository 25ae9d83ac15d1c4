# The reference LSTM for Multi30k, English to German: no attention, a reversed source, half teacher forcing.
format_version: 1

tokenizer: words
word_split: letters
lowercase: true
vocab_size: 10000
min_count: 1
max_tokens: 128
max_output_tokens: 50

architecture: rnn
cell: lstm
embedding_width: 256
width: 512
encoder_layers: 1
decoder_layers: 1
bidirectional: false
reverse_source: true
attention: none
tie_word_embeddings: false
dropout: 0.5
teacher_forcing: 0.5
forcing_draw: step

batch_sentences: 128
optimizer: adamw  # With no weight decay, this is Adam.
weight_decay: 0
adam_beta2: 0.999
learning_rate: 0.001
schedule: cosine
warmup_steps: 0
label_smoothing: 0
clip_norm: 1
average_decay: 0
seed: 123

max_epochs: 50
validate_every: epoch
best_by: free_loss
patience: 12
length_penalty: 1
