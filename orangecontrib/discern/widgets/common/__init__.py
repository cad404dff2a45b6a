"""What all the widgets share: background work, controls and plotting."""
