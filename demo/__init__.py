"""The Gradio app. This code also runs in a Space."""
