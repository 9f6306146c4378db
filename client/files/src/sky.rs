//! The environment that an export brings.

use jarvig_link::Link;
use jarvig_protocol::Command;
use jarvig_protocol::components::{Described, Environment, registry};
use jarvig_protocol::wire::Query;

use super::Error;
use super::users::component;

/// Our own export brings its sky to a world that holds nothing else, and leaves any other its own.
pub(super) fn set_sky(
    link: &mut Link,
    sky: &Environment,
    warnings: &mut Vec<String>,
) -> Result<Vec<Command>, Error> {
    let settings = link.reports(Query::Settings)?.pop();
    if settings
        .as_ref()
        .and_then(|it| component(&it.details))
        .as_ref()
        == Some(sky)
    {
        return Ok(Vec::new());
    }
    let target = match settings.filter(|settings| settings.locked_by.is_none()) {
        Some(settings) if link.status()?.entity_count == 1 => settings.details.uuid,
        _ => {
            let warning = "the scene: its environment is left out, as this world has its own";
            warnings.push(warning.into());
            return Ok(Vec::new());
        }
    };
    let info = registry().get(Environment::TYPE);
    let fields = info.into_iter().flat_map(|info| &info.fields);
    let set = |field| {
        Some(Command::SetProperty {
            target,
            component: Environment::TYPE,
            field,
            value: sky.get(field)?,
        })
    };
    Ok(fields.filter_map(|field| set(field.id)).collect())
}
