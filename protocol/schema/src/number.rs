//! Checking that numbers are in their ranges, and converting them.

pub fn within(x: f64, min: f64, max: f64) -> Result<f64, String> {
    if !x.is_finite() {
        Err(format!("{x} is not finite"))
    } else if x < min || x > max {
        Err(match (short(x), min, max) {
            (x, min, f64::MAX) => format!("{x} is less than {}", short(min)),
            (x, f64::MIN, max) => format!("{x} is more than {}", short(max)),
            (x, ..) => format!("{x} is outside the range {} to {}", short(min), short(max)),
        })
    } else {
        // Adding zero turns -0.0 into 0.0 and changes nothing else.
        Ok(x + 0.0)
    }
}

fn short(x: f64) -> String {
    if x == 0.0 || (1e-4..1e6).contains(&x.abs()) {
        x.to_string()
    } else {
        format!("{x:e}")
    }
}

pub fn all_within<const N: usize>(mut v: [f64; N], min: f64, max: f64) -> Result<[f64; N], String> {
    for x in &mut v {
        *x = within(*x, min, max)?;
    }
    Ok(v)
}

/// One channel of a colour, from 0 to 1.
pub fn srgb_to_linear(channel: f64) -> f64 {
    match channel {
        ..=0.04045 => channel / 12.92,
        _ => ((channel + 0.055) / 1.055).powf(2.4).min(1.0),
    }
}
