# The image's own settings. They let its workers play the demo's scripted agents.
harnesses:
  scripted: {command: [conductor, scripted-agent]}
