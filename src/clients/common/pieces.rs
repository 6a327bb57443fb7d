//! The pieces of `integrate` that several clients take alike.

use crate::clients::{Holds, Render, Why, claude};
use crate::document::markdown::Markdown;
use crate::model::{Address, Blob, Content, Enforcement, Entry, Slot};
use crate::profile::Integration;

/// `/ctx` as the file `name`, which `spell` makes from its description and its text.
pub fn slash_command(render: &mut Render, name: &str, spell: fn(&str, &str) -> String) {
    let Some(Why { subject, asked_by }) = render.integration(Integration::SlashCommand) else { return };
    let front = Markdown::parse(claude::SLASH_COMMAND);
    let text = spell(&front.text("description").unwrap_or_default(), &claude::SLASH_COMMAND[front.body..]);
    let slot = Slot { target: render.usual_target(Holds::Commands, name), address: Address::File };
    let content = Content::File(Blob::new(text));
    render.put(Entry { slot, content, subject, client: Some(render.client), asked_by, copy_of: None });
}

/// Reports `piece`, if the profile asks for it. The client `lacks` what it takes.
pub fn lack(render: &mut Render, piece: Integration, lacks: &str, remedy: &str) {
    if let Some(why) = render.integration(piece) {
        render.fall_short(&why, Enforcement::None, format!("{} {lacks}", render.client.title()), remedy);
    }
}
