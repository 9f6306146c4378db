//! How far the GPU's copy of a scene has come.

/// What one [`Renderer::prepare`](crate::Renderer::prepare) did, and what is left for later ones.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    /// The meshes and textures that instances use and that have neither arrived nor failed.
    pub assets_pending: usize,
    /// The instances of a large baseline that are still to be read. They are not drawn yet.
    pub instances_pending: usize,
    /// The probes that are still to be captured.
    pub probes_pending: usize,
    /// Whether a view that was drawn before would now look different.
    pub changed: bool,
    /// What could not be drawn as it was authored. Each is reported once, and is safe to print.
    pub warnings: Vec<String>,
    /// How much of the GPU's list of instances was rewritten.
    pub instance_bytes_uploaded: u64,
}

impl Progress {
    /// Whether the picture is final until the snapshot changes. Until then, keep preparing.
    pub fn is_settled(&self) -> bool {
        self.assets_pending == 0 && self.instances_pending == 0 && self.probes_pending == 0
    }
}
