//! Files of types and searches. A file is refused, or else gives types that save and load again
//! with no change.
#![no_main]

use jarvig_fuzz::imports::FOLDER;
use jarvig_fuzz::input::sow;
use jarvig_interchange::{parse_fgd, parse_types, read_types, write_types};
use jarvig_protocol::components::registry;
use jarvig_protocol::json::define_types;
use jarvig_protocol::search::Search;
use jarvig_world::{EngineSession, Template};

libfuzzer_sys::fuzz_target!(init: sow(seeds), |input: &[u8]| {
    Search::parse(&String::from_utf8_lossy(input), registry()).ok();
    let fgd = || parse_fgd(input, &mut |_| Ok(input.to_vec())).map(|(types, _)| types);
    let Ok(given) = parse_types(input).or_else(|_| fgd()) else {
        return;
    };
    let (mut session, blobs) = (EngineSession::new([0; 32]), Vec::new());
    session.create(Template::Empty).expect("the template is valid");
    let defined = define_types(registry(), &given).and_then(|commands| session.execute_authoring(commands, &blobs));
    assert_eq!(session.world().audit(), Ok(()));
    if defined.is_ok() {
        let path = FOLDER.join("types.json");
        write_types(&path, session.world().types()).expect("types are written");
        let again = read_types(&path, session.world().types()).expect("what was written is read");
        let step = session.execute_authoring(again.commands, &blobs).expect("it loads again");
        assert!(!step.outcome.changed);
    }
});

fn seeds() -> Vec<Vec<u8>> {
    let json = r##"{"types":[{"name":"Door","id":300,"color":"#ff8000","model":"builtin:cube","fields":[
        {"name":"key","type":"entity","required":true},{"name":"hp","type":"int","default":3,"min":0,"unit":"m"},
        {"name":"loot","renamed_from":"x","type":"list","of":"enum","options":["a",{"name":"b","renamed_from":"c"}]},{"name":"v","type":"vector","max":2.5},
        {"name":"c","type":"color","max":4},{"name":"m","type":"asset","asset":"mesh"},{"name":"t","type":"text"}]}]}"##;
    let fgd = r#"@include "base.fgd" // Bases
        @BaseClass color(0 255 0) size(-8 -8 0, 8 8 32) = Linked [ target(target_destination) : "Opens" ]
        @PointClass base(Linked) model({"path": "a"}) = guard : "A " + "guard" [
            hp(integer) : "Health" : 30 : "At the start"
            tint(color255) : "Tint" : "255 0 0"
            style(choices) : "Style" : 1 = [ 0 : "Calm" 1 : "Angry" ]
            spawnflags(flags) = [ 1 : "Deaf" : 1 ]
            output OnDeath(void) : "When it dies" ]"#;
    let search = r#"torch "a b" type:Block tag:x prefab:y PointLight.range >= 2.5 Tags.tags~z Transform.scale=1,1,1"#;
    [json, fgd, search].map(Vec::from).into()
}
