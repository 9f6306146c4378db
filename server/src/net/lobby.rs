//! Listing and making worlds, for the server's admin.

use jarvig_protocol::ErrorKind::{Forbidden, InvalidOperation, InvalidValue, Storage, Unsupported};
use jarvig_protocol::wire::{Errand, Inquiry, WorldSummary};
use jarvig_protocol::{Refusal, check_world_name};

use super::Service;
use crate::serve::template_named;
use crate::store::{Seedling, StoreError};
use crate::worlds::off_thread;

pub(super) async fn answer(
    inquiry: Inquiry,
    service: &Service,
) -> Result<Vec<WorldSummary>, Refusal> {
    let worlds = service.worlds.clone();
    if !worlds.is_admin(inquiry.token.hashed()) {
        let message = "only the server's own invite, admin.invite, can list or make worlds";
        return Err(Forbidden.because(message));
    }
    let failed = |error: StoreError| Storage.because(error.to_string());
    match inquiry.errand {
        Errand::ListWorlds => off_thread(move || worlds.list()).await.map_err(failed),
        Errand::CreateWorld { name, template } => {
            check_world_name(&name).map_err(|cause| InvalidValue.because(cause))?;
            let template = template.map_or(Ok(service.template), |it| template_named(&it));
            let (template, own) = (
                template.map_err(|it| InvalidValue.because(it))?,
                name.clone(),
            );
            let create = move || worlds.depot.create(&own, &Seedling::new(template)?);
            if !off_thread(create).await.map_err(failed)? {
                return Err(InvalidOperation.because(format!("there is a world named \"{name}\"")));
            }
            tracing::info!(world = name, "made");
            Ok(vec![WorldSummary { name, server: None }])
        }
        _ => Err(Unsupported.because("this server does not know that request")),
    }
}
