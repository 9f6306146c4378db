//! A colour as it is typed: in hex, or as a temperature.

use egui::{Color32, Rgba};
use glam::{DMat3, DVec3};

/// Where the fit below holds.
pub const KELVIN: [f64; 2] = [1667.0, 25000.0];

/// From CIE XYZ to linear sRGB, by columns.
const TO_RGB: DMat3 = DMat3::from_cols_array(&[
    3.2406, -0.9689, 0.0557, -1.5372, 1.8758, -0.2040, -0.4986, 0.0415, 1.0570,
]);

/// Reads `#ff8000`, `ff8000`, `#f80` or `3200K`.
pub fn parse(text: &str) -> Option<Rgba> {
    let text = text.trim();
    if let Some(kelvin) = text.strip_suffix(['K', 'k']) {
        let kelvin = kelvin.trim_end().parse().ok();
        return kelvin
            .filter(|kelvin| (KELVIN[0]..=KELVIN[1]).contains(kelvin))
            .map(black_body);
    }
    let digits = text.strip_prefix('#').unwrap_or(text);
    // Four digits would be read with an alpha, and are likelier a temperature without its K.
    let is_rgb =
        matches!(digits.len(), 3 | 6) && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
    let color = Color32::from_hex(&format!("#{digits}")).ok();
    color.filter(|_| is_rgb).map(Rgba::from)
}

/// Its brightest channel is 1. The chromaticity is the cubic fit of the Planckian locus by Kang and
/// others (2002).
fn black_body(kelvin: f64) -> Rgba {
    let cubic = |at: f64, terms: [f64; 4]| terms.iter().fold(0.0, |sum, term| sum * at + term);
    let x = match kelvin {
        ..4000.0 => [-0.2661239, -0.2343589, 0.8776956, 0.179910],
        _ => [-3.0258469, 2.1070379, 0.2226347, 0.240390],
    };
    let x = cubic(1e3 / kelvin, x);
    let y = match kelvin {
        ..2222.0 => [-1.1063814, -1.34811020, 2.18555832, -0.20219683],
        ..4000.0 => [-0.9549476, -1.37418593, 2.09137015, -0.16748867],
        _ => [3.0817580, -5.87338670, 3.75112997, -0.37001483],
    };
    let y = cubic(x, y);
    let rgb = (TO_RGB * DVec3::new(x, y, 1.0 - x - y)).max(DVec3::ZERO);
    let [r, g, b] = (rgb / rgb.max_element()).as_vec3().to_array();
    Rgba::from_rgb(r, g, b)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hex_is_srgb_and_a_temperature_is_a_black_bodys() {
        // The CIE's illuminant A is a black body of 2,856 K, at x 0.44757 and y 0.40745.
        for (text, linear) in [
            ("#ff8000", [1.0, 0.2159, 0.0]),
            (" FF8000 ", [1.0, 0.2159, 0.0]),
            ("#f00", [1.0, 0.0, 0.0]),
            ("2856K", [1.0, 0.4477, 0.1264]),
            ("6504 k", [1.0, 0.9426, 0.9929]),
        ] {
            let color = parse(text).unwrap();
            let error =
                DVec3::from([color.r(), color.g(), color.b()].map(f64::from)) - DVec3::from(linear);
            assert!(error.abs().max_element() < 0.005, "{text}: {color:?}");
        }
        for text in [
            "", "3200", "#ff80", "1000K", "nanK", "orange", "#+f8000", "灯",
        ] {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
