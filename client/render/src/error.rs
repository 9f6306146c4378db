//! What can keep the renderer from doing as it is asked.

/// Why there is no GPU, no view or no picture.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RenderError {
    /// The system offers nothing to draw with.
    #[error(
        "no graphics adapter was found: install your GPU's Vulkan, Metal or Direct3D 12 driver \
         (on Debian and Ubuntu, mesa-vulkan-drivers and libvulkan1, which also work without a \
         GPU). {0}"
    )]
    NoAdapter(String),
    /// The adapter lacks something that the renderer needs.
    #[error(
        "the graphics adapter \"{adapter}\" lacks {missing}: install a Vulkan, Metal or Direct3D \
         12 driver (on Debian and Ubuntu, mesa-vulkan-drivers and libvulkan1)"
    )]
    Unsupported {
        /// The adapter's name.
        adapter: String,
        /// What it cannot do.
        missing: String,
    },
    /// The device could not be opened, ran out of memory or was lost.
    #[error("the graphics device failed: {0}")]
    Device(String),
    /// A view would be empty, or larger than the device allows.
    #[error("a view of {width}×{height} pixels is not possible: a side must be from 1 to {limit}")]
    ViewSize {
        /// The width asked for.
        width: u32,
        /// The height asked for.
        height: u32,
        /// The longest side.
        limit: u32,
    },
    /// A view's targets would take too much memory.
    #[error(
        "a view of {width}×{height} pixels is not possible: the limit is {limit} pixels in all"
    )]
    ViewArea {
        /// The width asked for.
        width: u32,
        /// The height asked for.
        height: u32,
        /// The most pixels.
        limit: u64,
    },
}
