//! The server's times, which are milliseconds since 1970, for programs and for people.

use jarvig_platform::SystemTime;
use jiff::Timestamp;
use jiff::tz::TimeZone;

fn timestamp(millis: u64) -> Timestamp {
    let millis = i64::try_from(millis).unwrap_or(i64::MAX);
    Timestamp::from_millisecond(millis).unwrap_or(Timestamp::MAX)
}

/// The present time.
pub fn now() -> u64 {
    let since = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH);
    since.map_or(0, |time| time.as_millis() as u64)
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

/// As short as it can be beside the present time, in this machine's time zone.
pub fn brief(millis: u64) -> String {
    brief_at(timestamp(millis), timestamp(now()), TimeZone::system())
}

fn brief_at(time: Timestamp, now: Timestamp, zone: TimeZone) -> String {
    let [time, now] = [time, now].map(|time| time.to_zoned_datetime(zone.clone()));
    let format = if time.date() == now.date() {
        "%H:%M"
    } else if time.year() == now.year() {
        "%-d %b %H:%M"
    } else {
        "%-d %b %Y"
    };
    time.strftime(format).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_number_is_a_time() {
        assert_eq!(utc(86_400_050), "1970-01-02T00:00:00.050Z");
        assert!(local(u64::MAX).starts_with("9999-12-3"));
    }

    #[test]
    fn a_brief_time_names_the_day_and_the_year_only_if_they_are_past() {
        const DAY: u64 = 86_400_000;
        let seen_on = |day| brief_at(timestamp(3_720_000), timestamp(day * DAY), TimeZone::UTC);
        let expected = ["01:02", "1 Jan 01:02", "1 Jan 1970"];
        assert_eq!([0, 1, 365].map(seen_on), expected);
    }
}
