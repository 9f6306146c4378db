//! Medians, and tables of them.

use std::time::Duration;

/// The middle sample.
///
/// # Panics
/// If there are no samples.
pub fn median<T: Ord + Copy>(samples: &[T]) -> T {
    percentile(samples, 50)
}

/// The sample that `percent` of them lie below.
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
        micros @ ..1e5 => format!("{:.2} ms", micros / 1e3),
        micros @ ..1e6 => format!("{:.0} ms", micros / 1e3),
        micros => format!("{:.2} s", micros / 1e6),
    }
}

/// Starts a benchmark's part of the report.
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

/// Gives `scripts/bench` a point for its plot of cost against the size of the world.
pub fn point(curve: &str, entities: usize, cost: Duration) {
    println!("POINT\t{curve}\t{entities}\t{:e}", cost.as_secs_f64());
}
