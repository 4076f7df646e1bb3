"""The signal processing, on arrays and plain parameters. Spectra are (bins, channels, frames)."""
