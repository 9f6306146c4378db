//! Medians, and tables of them.

use std::time::Duration;

/// # Panics
/// If there are no samples.
pub fn median<T: Ord + Copy>(samples: &[T]) -> T {
    percentile(samples, 50)
}

pub fn percentile<T: Ord + Copy>(samples: &[T], percent: usize) -> T {
    let mut sorted = samples.to_vec();
    sorted.sort_unstable();
    sorted[sorted.len() * percent / 100]
}

/// A time to about three digits.
pub fn time(duration: Duration) -> String {
    match duration.as_secs_f64() * 1e6 {
        micros @ ..100.0 => format!("{micros:.1} µs"),
        micros @ ..1000.0 => format!("{micros:.0} µs"),
        micros => format!("{:.2} ms", micros / 1000.0),
    }
}

pub fn heading(text: &str) {
    println!("\n## {text}\n");
}

/// Prints a Markdown table, aligned so that it reads in a terminal too.
pub fn table<const N: usize>(header: [&str; N], rows: &[[String; N]]) {
    let header = header.map(String::from);
    let widths: [usize; N] = std::array::from_fn(|column| {
        let cells = rows
            .iter()
            .chain([&header])
            .map(|row| row[column].chars().count());
        cells.max().unwrap_or(0)
    });
    for row in [&header, &widths.map(|width| "-".repeat(width))]
        .into_iter()
        .chain(rows)
    {
        let cells = row
            .iter()
            .zip(widths)
            .map(|(cell, width)| format!("| {cell:width$} "));
        println!("{}|", cells.collect::<String>());
    }
    println!();
}

/// Says whether a target holds, and by which figure.
pub fn verdict(holds: bool, target: &str, figure: &str) {
    println!(
        "{} {target}: {figure}",
        if holds { "HOLDS " } else { "MISSED" }
    );
}
