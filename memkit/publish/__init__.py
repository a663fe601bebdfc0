"""Makes the site. Data flows from `model` through `pages` to `build`."""
