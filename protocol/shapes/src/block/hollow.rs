//! Making a room of a block.

use glam::DVec3;
use jarvig_schema::components::{Block, BlockShape, Operation};

/// A block that a room gains as a child: its name, its position and its values.
pub type RoomPart = (&'static str, [f64; 3], Block);

/// The least that a block measures along an axis.
const THINNEST: f64 = 0.05;

/// What makes a room of a block, or why nothing does. A box gives way to six slabs within it. Any other
/// shape stays, and gains a cutter.
pub fn hollow(block: &Block, thickness: f64) -> Result<Vec<RoomPart>, String> {
    let size = DVec3::from(block.size);
    let inside = size - 2.0 * thickness;
    if block.operation == Operation::Subtract {
        return Err("it is a cutter".into());
    }
    if !(THINNEST..=1e3).contains(&thickness) {
        return Err(format!("the walls must be from {THINNEST} to 1000 m thick"));
    }
    if inside.min_element() < THINNEST {
        return Err(format!(
            "walls of {thickness} m would leave no room inside it"
        ));
    }
    if block.shape != BlockShape::Box {
        let cutter = Block {
            size: inside.into(),
            operation: Operation::Subtract,
            shape: block.shape,
            ..Block::default()
        };
        return Ok(vec![("Inside", [0.0; 3], cutter)]);
    }
    let wall = (size - thickness) / 2.0;
    let [flat, short] = [size.with_y(thickness), inside.with_x(thickness)];
    let long = DVec3::new(size.x, inside.y, thickness);
    let slabs = [
        ("Floor", DVec3::Y * -wall.y, flat),
        ("Ceiling", DVec3::Y * wall.y, flat),
        ("North wall", DVec3::Z * -wall.z, long),
        ("South wall", DVec3::Z * wall.z, long),
        ("West wall", DVec3::X * -wall.x, short),
        ("East wall", DVec3::X * wall.x, short),
    ];
    let slab = |(name, at, size): (_, DVec3, DVec3)| {
        let size = size.into();
        (
            name,
            (at + 0.0).into(),
            Block {
                size,
                ..block.clone()
            },
        )
    };
    Ok(slabs.map(slab).into())
}
