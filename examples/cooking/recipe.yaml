# Only what the model card should say about the data. Every other setting is picked by `hubmt train`.
data_name: hubmt's cooking example (model-written)
data_domain: cooking instructions
data_terms: Apache-2.0
