//! Compile, link, bundle and launch AMD GPU kernels, with or without a GPU.
