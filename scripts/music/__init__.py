"""The experiment of Kitamura et al.'s poster: three instruments, three microphones."""
