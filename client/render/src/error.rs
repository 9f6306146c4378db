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
    /// A view would be empty, be larger than the device allows, or take too much memory. It has the
    /// size that was asked for, and the rule that this breaks.
    #[error("a view of {}×{} pixels is not possible: {}", .0[0], .0[1], .1)]
    ViewSize([u32; 2], String),
}
