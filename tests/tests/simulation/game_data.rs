//! The part of the workload that is about custom types, references, prefabs and layers.

use jarvig_protocol::json::request_from_json;
use jarvig_protocol::prefab::INSTANCE;
use jarvig_protocol::{AssetUuid, Command, EntityOutlineInfo, EntityUuid, TypeId};
use serde_json::{Value, json};

use crate::workload::{CROWD, Workload};

impl Workload<'_> {
    /// `None` if it names a type or a field that the replica lacks.
    pub fn game_data_request(&mut self) -> Option<Vec<Command>> {
        let has_prefabs = self.replica.snapshot().prefabs().next().is_some();
        let request = match self.dice.u8(..10) {
            0..4 if !has_prefabs => self.kit(),
            0..2 => return Some(self.prefab_edit()),
            2 => json!([self.game_data_command(), self.game_data_command()]),
            _ => self.game_data_command(),
        };
        request_from_json(self.replica.types(), &request).ok()
    }

    /// A door with its key as a prefab, and two of those in another.
    fn kit(&mut self) -> Value {
        let [room, door, key] = [(); 3].map(|()| self.fresh_uuid());
        let prefab = AssetUuid::from_random_bits(self.dice.u128(..)).to_string();
        let (mut definition, light) = (self.definition(), json!({"PointLight": {}, "Door": {}}));
        let lock = json!({"Door": {"key": key}});
        definition["fields"][0] = json!({"name": "key", "type": "entity"});
        json!([
            definition,
            {"op": "CreateEntity", "uuid": room, "name": "Room"},
            {"op": "CreateEntity", "uuid": door, "parent": room, "components": lock},
            {"op": "CreateEntity", "uuid": key, "parent": door, "components": light},
            {"op": "DefineLayer", "name": "Props"},
            {"op": "SetLayer", "target": key, "layer": self.dice.bool().then_some("Props")},
            {"op": "CreatePrefab", "uuid": prefab, "from": door},
            {"op": "PlacePrefab", "prefab": prefab, "parent": room},
            {"op": "PlacePrefab", "prefab": prefab},
            {"op": "CreatePrefab", "from": room},
        ])
    }

    /// Any edits, aimed at one instance and done to its prefab.
    fn prefab_edit(&mut self) -> Vec<Command> {
        let (target, replica) = (self.root(), self.replica);
        let is_inside = |row: &&EntityOutlineInfo| {
            let mut lineage = std::iter::successors(Some(*row), |row| replica.row(row.parent?));
            lineage.any(|row| row.uuid == target)
        };
        let inside = self.rows.iter().copied().filter(is_inside).collect();
        let all = std::mem::replace(&mut self.rows, inside);
        let mut commands = vec![Command::EditPrefab { target }];
        for _ in 0..self.dice.u8(1..3) {
            match self.dice.bool() {
                true => commands.push(self.edit()),
                false => {
                    let command = request_from_json(replica.types(), &self.game_data_command());
                    commands.extend(command.into_iter().flatten());
                }
            }
        }
        self.rows = all;
        commands
    }

    fn game_data_command(&mut self) -> Value {
        let [any, root, holder] = [
            self.entity(),
            self.root(),
            self.with_data(TypeId::is_custom),
        ]
        .map(|uuid| uuid.to_string());
        let (prefab, name) = (self.prefab(), self.type_name());
        let is_small = self.replica.entity_count() < CROWD;
        let overridden = if self.dice.bool() { &root } else { &any };
        let layer = self
            .dice
            .choice(["Props", "Props", "Props", "Walls", "Default"]);
        match self.dice.u8(..40) {
            0..4 => self.definition(),
            4 if self.dice.bool() => json!({"op": "RemoveType", "name": name}),
            4 => json!({"op": "DestroyAssets", "assets": [prefab]}),
            5 | 6 => json!({"op": "AddComponent", "target": any, "component": name}),
            7 => json!({"op": "RemoveComponent", "target": holder, "component": name}),
            8 => {
                json!({"op": "ResetProperty", "target": holder, "component": name, "field": "key"})
            }
            9 | 10 => json!({"op": "CreatePrefab", "from": any}),
            11..14 if is_small => {
                let parent = self.parent().map(|uuid| uuid.to_string());
                json!({"op": "PlacePrefab", "prefab": prefab, "parent": parent})
            }
            11..14 => json!({"op": "DestroyEntity", "target": root}),
            14 if is_small => json!({"op": "DuplicateEntity", "target": root}),
            14..17 => json!({"op": "ApplyOverrides", "target": overridden}),
            17..19 => json!({"op": "RevertOverrides", "target": overridden}),
            19 => json!({"op": "UnpackPrefab", "target": root}),
            20 => json!({"op": "SwapPrefab", "target": root, "prefab": prefab}),
            21..24 => json!({"op": "DefineLayer", "name": layer, "locked": self.dice.u8(..3) == 0}),
            24 if self.dice.bool() => {
                json!({"op": "DefineLayer", "name": "Walls", "renamed_from": layer})
            }
            24 | 25 => json!({"op": "RemoveLayer", "name": layer}),
            26..29 => {
                let layer = layer.filter(|_| self.dice.u8(..5) > 0);
                json!({"op": "SetLayer", "target": any, "layer": layer})
            }
            _ => {
                let values = [
                    ("key", json!(any)),
                    ("key", json!([any, root])),
                    ("kind", json!(self.dice.choice(["wood", "iron", "steel"]))),
                    ("hp", json!(self.dice.u8(..6))),
                    ("drops", json!(prefab)),
                ];
                let (field, value) = self.dice.choice(values).unwrap();
                json!({
                    "op": "SetProperty", "target": holder, "component": name,
                    "field": field, "value": value,
                })
            }
        }
    }

    /// The one type, in any of its forms, and under either of its names.
    fn definition(&mut self) -> Value {
        let steel = json!({"name": "steel", "renamed_from": "iron"});
        let forms = [
            [
                json!({"name": "key", "type": "entity"}),
                json!({"name": "key", "type": "entity", "required": true}),
                json!({"name": "key", "type": "list", "of": "entity"}),
            ],
            [
                json!({"name": "kind", "type": "enum", "options": ["wood", "iron"]}),
                json!({"name": "kind", "type": "enum", "options": ["iron"]}),
                json!({"name": "kind", "type": "enum", "options": [steel]}),
            ],
            [
                json!({"name": "hp", "type": "int", "max": 2}),
                json!({"name": "hp", "type": "int", "default": 3}),
                json!({"name": "hp", "type": "float"}),
            ],
            [
                json!({"name": "drops", "type": "asset"}),
                json!({"name": "drops", "type": "asset", "asset": "prefab"}),
                json!({"name": "drops", "type": "asset", "asset": "mesh"}),
            ],
        ];
        let mut fields = Vec::from(forms.map(|forms| self.dice.choice(forms).unwrap()));
        if self.dice.u8(..4) == 0 {
            fields.remove(self.dice.usize(..fields.len()));
        }
        let (old, name) = (self.type_name(), self.dice.choice(["Door", "Door", "Gate"]));
        match self.replica.types().named(&old) {
            Some(_) => {
                json!({"op": "DefineType", "name": name, "renamed_from": old, "fields": fields})
            }
            None => json!({"op": "DefineType", "name": old, "fields": fields}),
        }
    }

    fn type_name(&mut self) -> String {
        let custom = self.dice.choice(self.replica.types().custom());
        custom.map_or("Door".into(), |info| info.name.clone())
    }

    fn prefab(&mut self) -> Option<String> {
        let prefabs = Vec::from_iter(self.replica.snapshot().prefabs());
        self.dice.choice(prefabs).map(|it| it.asset.to_string())
    }

    fn root(&mut self) -> EntityUuid {
        self.with_data(|id| id == INSTANCE)
    }

    fn with_data(&mut self, suits: fn(TypeId) -> bool) -> EntityUuid {
        let snapshot = self.replica.snapshot();
        self.among(|row| snapshot.data_in(row.frame).any(|it| suits(it.data.type_id)))
    }

    fn fresh_uuid(&mut self) -> String {
        EntityUuid::from_random_bits(self.dice.u128(..)).to_string()
    }
}
