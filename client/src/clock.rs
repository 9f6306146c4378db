//! The server's times, which are milliseconds since 1970, for programs and for people.

use jiff::Timestamp;
use jiff::tz::TimeZone;

fn timestamp(millis: u64) -> Timestamp {
    let millis = i64::try_from(millis).ok();
    millis
        .and_then(|it| Timestamp::from_millisecond(it).ok())
        .unwrap_or(Timestamp::MAX)
}

/// RFC 3339 in UTC, of one width so that times sort as text.
pub fn utc(millis: u64) -> String {
    format!("{:.3}", timestamp(millis))
}

/// To the second, in this machine's time zone.
pub fn local(millis: u64) -> String {
    timestamp(millis)
        .to_zoned_datetime(TimeZone::system())
        .strftime("%Y-%m-%d %H:%M:%S")
        .to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_number_is_a_time() {
        assert_eq!(utc(86_400_050), "1970-01-02T00:00:00.050Z");
        assert!(local(u64::MAX).starts_with("9999-12-3"));
    }
}
