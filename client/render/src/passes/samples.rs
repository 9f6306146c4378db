//! Targets with four samples to a pixel, and drafts with one.

use wgpu::{BindingType, TextureSampleType, TextureViewDimension};

/// How many samples each pixel of a target has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Samples {
    One,
    Four,
}

impl Samples {
    /// In the order of `samples as usize`.
    pub const BOTH: [Self; 2] = [Self::One, Self::Four];

    pub fn count(self) -> u32 {
        match self {
            Self::One => 1,
            Self::Four => 4,
        }
    }

    /// The names by which one shader reads either kind of target.
    pub fn prelude(self) -> &'static str {
        match self {
            Self::One => {
                "alias ColorSamples = texture_2d<f32>;
                alias DepthSamples = texture_depth_2d;
                const LAST_SAMPLE = 0;"
            }
            Self::Four => {
                "alias ColorSamples = texture_multisampled_2d<f32>;
                alias DepthSamples = texture_depth_multisampled_2d;
                const LAST_SAMPLE = 3;"
            }
        }
    }

    /// The binding of a `ColorSamples`.
    pub fn color(self) -> BindingType {
        self.binding(TextureSampleType::Float { filterable: false })
    }

    /// The binding of a `DepthSamples`.
    pub fn depth(self) -> BindingType {
        self.binding(TextureSampleType::Depth)
    }

    fn binding(self, sample_type: TextureSampleType) -> BindingType {
        BindingType::Texture {
            sample_type,
            view_dimension: TextureViewDimension::D2,
            multisampled: self == Self::Four,
        }
    }
}
