# The texsync command.
