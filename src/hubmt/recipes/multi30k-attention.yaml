# Our best RNN for Multi30k: a bidirectional LSTM with additive attention, on the joint BPE.
format_version: 1

vocab_size: 4096
max_tokens: 128

architecture: rnn
cell: lstm
embedding_width: 128
width: 256
encoder_layers: 2
decoder_layers: 1
bidirectional: true
attention: additive
tie_word_embeddings: true
augment: 0
dropout: 0.2

batch_tokens: 2048
learning_rate: 0.007
warmup_steps: 100
max_epochs: 12
validate_every: 518
length_penalty: 1
