"""The built-in methods, the plug-in interface and the runner."""
