"""The Gradio app. This code travels to a Space, so of hubmt it imports only `languages`."""
