"""The Gradio app and subtitle files. This code travels to a Space, so it imports nothing from hubmt."""
