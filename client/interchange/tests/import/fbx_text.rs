//! FBX files built in code, which the fuzzer and the benchmark use too.

/// An ASCII file with these global settings, objects and connections.
pub fn ascii(settings: &str, objects: &str, connections: &str) -> String {
    format!(
        "; FBX 7.4.0 project file\nFBXHeaderExtension: {{\nFBXVersion: 7400\n}}\n\
         GlobalSettings: {{\n{}}}\nObjects: {{\n{objects}}}\nConnections: {{\n{connections}}}\n",
        properties(settings),
    )
}

/// Properties, one a line, each as its name, type and values: `Lcl Scaling|Vector|1,2,3`. A `*`
/// after the type marks a user property.
pub fn properties(lines: &str) -> String {
    let lines = lines.lines().filter_map(|line| {
        let [name, kind, values] = *line.trim().split('|').collect::<Vec<_>>() else {
            return None;
        };
        let (kind, flags) = kind.strip_suffix('*').map_or((kind, "A"), |it| (it, "AU"));
        Some(format!(
            "P: \"{name}\", \"{kind}\", \"\", \"{flags}\", {values}\n"
        ))
    });
    format!("Properties70: {{\n{}}}\n", lines.collect::<String>())
}

/// `title` is as `Model::Wall|Mesh`.
pub fn object(id: u32, title: &str, body: &str) -> String {
    let (name, kind) = title.split_once('|').unwrap_or((title, ""));
    let class = name.split(':').next().unwrap_or_default();
    format!("{class}: {id}, \"{name}\", \"{kind}\" {{\n{body}}}\n")
}

pub fn array(name: &str, numbers: &str) -> String {
    format!(
        "{name}: *{} {{\na: {numbers}\n}}\n",
        numbers.split(',').count()
    )
}

/// An attribute of a mesh, such as `Normal`, that is given directly.
pub fn layer(kind: &str, mapping: &str, values: &str) -> String {
    format!(
        "LayerElement{kind}: 0 {{\nMappingInformationType: \"{mapping}\"\n\
         ReferenceInformationType: \"Direct\"\n{values}}}\n"
    )
}

/// Each child's id and its parent's. The root's is 0.
pub fn links(pairs: &[(u32, u32)]) -> String {
    let lines = pairs
        .iter()
        .map(|(child, parent)| format!("C: \"OO\", {child}, {parent}\n"));
    lines.collect()
}

pub type Deflate = fn(&[u8]) -> Vec<u8>;

/// The binary form of a file that was made with these functions. `deflate` packs its arrays.
pub fn binary(ascii: &str, deflate: Option<Deflate>) -> Vec<u8> {
    const END: [u8; 13] = [0; 13];
    let word = |number: usize| (number as u32).to_le_bytes();
    let mut out = [&b"Kaydara FBX Binary  \0\x1a\0"[..], &word(7400)].concat();
    let (mut lines, mut open) = (ascii.lines().skip(1), Vec::new());
    while let Some(line) = lines.next() {
        let start = if let Some((name, rest)) = line.split_once(':') {
            let (mut values, mut count) = (Vec::new(), 0);
            let is_array = rest.starts_with(" *");
            if is_array {
                let numbers = lines.next().unwrap_or_default()[3..].split(',');
                let numbers: Vec<f64> = numbers.filter_map(|it| it.trim().parse().ok()).collect();
                let is_whole = name.contains("Index") || name == "Materials";
                let bytes: Vec<u8> = match is_whole {
                    true => (numbers.iter().flat_map(|&it| (it as i32).to_le_bytes())).collect(),
                    false => numbers.iter().flat_map(|it| it.to_le_bytes()).collect(),
                };
                let bytes = deflate.map(|deflate| deflate(&bytes)).unwrap_or(bytes);
                let header = [numbers.len(), deflate.is_some().into(), bytes.len()].map(word);
                values.push(if is_whole { b'i' } else { b'd' });
                values.extend([header.as_flattened(), &bytes].concat());
                count = 1;
                lines.next();
            }
            let words = rest.trim_end_matches('{').split(',').map(str::trim);
            for value in words.filter(|it| !is_array && !it.is_empty()) {
                count += 1;
                values.extend(match (value.parse::<i64>(), value.parse::<f64>()) {
                    (Ok(whole), _) => [&b"L"[..], &whole.to_le_bytes()].concat(),
                    (_, Ok(real)) => [&b"D"[..], &real.to_le_bytes()].concat(),
                    _ => {
                        let text = value.trim_matches('"');
                        let parts = text.rsplit("::").collect::<Vec<_>>().join("\0\x01");
                        [&b"S"[..], &word(parts.len()), parts.as_bytes()].concat()
                    }
                });
            }
            let start = out.len();
            out.extend([0, count, values.len()].map(word).as_flattened());
            out.extend([&[name.len() as u8], name.as_bytes(), &values].concat());
            if rest.ends_with('{') && !is_array {
                open.push(start);
                continue;
            }
            start
        } else {
            out.extend(END);
            open.pop().unwrap_or_default()
        };
        let end = word(out.len());
        out[start..start + 4].copy_from_slice(&end);
    }
    out.extend(END);
    out
}
