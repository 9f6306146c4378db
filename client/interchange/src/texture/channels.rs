//! From the channels that a KTX2 image stores to those that glTF expects of a PNG.

use image::RgbaImage;

use super::Role;

/// For red, green, blue and alpha, the channel that each comes from, or `0` or `1`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Swizzle([u8; 4]);

impl Swizzle {
    pub const PLAIN: Self = Self(*b"rgba");
    pub const GREY: Self = Self(*b"rrr1");
    pub const RED_GREEN: Self = Self(*b"rg01");
    /// Two channels, of which Basis Universal keeps the second in alpha.
    pub const RED_ALPHA: Self = Self(*b"ra0a");

    /// This, and then the swizzle that a file's metadata asks for, if that is valid.
    pub fn then(self, text: &[u8]) -> Self {
        let is_valid = |next: &&[u8; 4]| next.iter().all(|name| b"rgba01".contains(name));
        let next = text.first_chunk().filter(is_valid);
        next.map_or(self, |next| {
            Self(next.map(|name| place(name).map_or(name, |at| self.0[at])))
        })
    }

    fn has_two_channels(self) -> bool {
        let [red, green, blue, _] = self.0.map(place);
        red.is_some() && green.is_some() && red != green && blue.is_none()
    }
}

fn place(name: u8) -> Option<usize> {
    b"rgba".iter().position(|known| *known == name)
}

/// Two channels get a third: in a normal map the one that makes each normal of unit length, and else
/// that which leaves the surface plain. With no role, they are taken for a normal map.
pub fn arrange(
    image: &mut RgbaImage,
    mut swizzle: Swizzle,
    role: Option<Role>,
    is_premultiplied: bool,
) {
    // Some encoders put X in the colours and Y in alpha, and do not say so. No normal map is all grey.
    if role == Some(Role::NORMAL)
        && swizzle == Swizzle::PLAIN
        && image.pixels().all(|it| it[0] == it[1] && it[1] == it[2])
        && image.pixels().any(|it| it[3] < u8::MAX)
    {
        swizzle = Swizzle::RED_ALPHA;
    }
    if swizzle == Swizzle::PLAIN && !is_premultiplied {
        return;
    }
    let (sources, has_two) = (
        swizzle.0.map(|name| (place(name), name)),
        swizzle.has_two_channels(),
    );
    for pixel in image.pixels_mut() {
        let [red, green, blue, alpha] = sources.map(|source| match source {
            (Some(at), _) => pixel[at],
            (None, b'0') => 0,
            (None, _) => u8::MAX,
        });
        let straight = |x: u8| (f32::from(x) * 255.0 / f32::from(alpha.max(1))).round() as u8;
        pixel.0 = match role {
            None | Some(Role::NORMAL) if has_two => [red, green, normal_z(red, green), u8::MAX],
            Some(Role(_, plain)) if has_two => [red, green, plain[2], u8::MAX],
            _ if is_premultiplied => [straight(red), straight(green), straight(blue), alpha],
            _ => [red, green, blue, alpha],
        };
    }
}

fn normal_z(x: u8, y: u8) -> u8 {
    let [x, y] = [x, y].map(|it| f32::from(it) / 127.5 - 1.0);
    ((1.0 - x * x - y * y).max(0.0).sqrt() * 127.5 + 127.5).round() as u8
}
