//! Making a room of a block.

use glam::DVec3;
use jarvig_schema::components::{Block, BlockShape, Operation};

/// A block that a room gains as a child: its name, its position and its values.
pub type RoomPart = (&'static str, [f64; 3], Block);

/// The least that a block measures along an axis.
const THINNEST: f64 = 0.05;

/// What makes a room of a block, or why nothing does. A box gives way to six slabs within it. Any other
/// shape stays and gains a smaller copy as a cutter, if that lies within it.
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
        check_holds_smaller_copy(block.shape, size)?;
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

fn check_holds_smaller_copy(shape: BlockShape, size: DVec3) -> Result<(), String> {
    let what = match shape {
        BlockShape::Ramp => "a ramp",
        BlockShape::Stairs | BlockShape::SpiralStairs => "stairs",
        BlockShape::Arch => "an arch",
        BlockShape::Roof if size.x >= 2.0 * size.y => "a roof that slopes by 45° or less",
        BlockShape::Cone if size.x.max(size.z) >= 2.0 * size.y => {
            "a cone that slopes by 45° or less"
        }
        _ => return Ok(()),
    };
    Err(format!(
        "the hollow would break through the surface of {what}: draw a cutter in it instead"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shape_that_would_break_open_is_refused() {
        use BlockShape::*;
        let refusal = |shape, height| {
            let size = [4.0, height, 4.0];
            hollow(
                &Block {
                    shape,
                    size,
                    ..Block::default()
                },
                0.25,
            )
            .err()
        };
        for shape in [Ramp, Stairs, SpiralStairs, Arch, Roof, Cone] {
            assert!(refusal(shape, 2.0).unwrap().contains("break through"));
        }
        for shape in [Box, Cylinder, Sphere, Doorway, Roof, Cone] {
            assert_eq!(refusal(shape, 3.0), None);
        }
    }
}
