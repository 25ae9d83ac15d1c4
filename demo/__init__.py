"""The Gradio app. This code travels to a Space, so it imports nothing from hubmt."""
