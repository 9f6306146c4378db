//! Checking that numbers are in their ranges.

pub fn within(x: f64, min: f64, max: f64) -> Result<f64, String> {
    if !x.is_finite() {
        Err(format!("{x} is not finite"))
    } else if x < min || x > max {
        let [x, min, max] = [x, min, max].map(short);
        Err(format!("{x} is outside the range {min} to {max}"))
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
