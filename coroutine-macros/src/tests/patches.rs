//! Patches random bodies while tracking which yield is which, and asks where each save would land.
//!
//! Some patches cannot be told from others by their text: deleting a yield and adding one like it is
//! the same as tuning or moving it, and of two equal lines in a row either may be the new one.

use coroutine_runtime::__private::find_site;
use fastrand::Rng;

#[derive(Clone)]
enum Line {
    /// With its identity, its form and its literal.
    Yield(u32, u8, u32),
    Plain(u8, u32),
    /// With the literal in its head, and its blocks.
    If(u32, Vec<Line>, Vec<Line>),
    Match(Vec<(u32, Vec<Line>)>),
    Loop(u32, Vec<Line>),
}

struct Author {
    rng: Rng,
    count: u32,
    tuned: Vec<u32>,
}

impl Author {
    /// Literals are mostly new, as lines of dialogue are, and otherwise common.
    fn literal(&mut self) -> u32 {
        self.count += 1;
        if self.rng.u8(..4) == 0 { self.rng.u32(..3) } else { self.count + 3 }
    }

    fn line(&mut self, depth: u8) -> Line {
        let literal = self.literal();
        match self.rng.u8(..if depth == 0 { 10 } else { 13 }) {
            0..=4 => Line::Yield(self.count, self.rng.u8(..4), literal),
            5..=9 => Line::Plain(self.rng.u8(..3), literal),
            10 => Line::If(literal, self.block(depth - 1), self.block(depth - 1)),
            11 => Line::Match((0..3).map(|arm| (arm, self.block(depth - 1))).collect()),
            _ => Line::Loop(literal, self.block(depth - 1)),
        }
    }

    fn block(&mut self, depth: u8) -> Vec<Line> {
        (0..self.rng.u8(1..5 + 3 * depth)).map(|_| self.line(depth)).collect()
    }

    /// Adds the yields that it moves or changes to `touched`.
    fn patch(&mut self, block: &mut Vec<Line>, touched: &mut Vec<u32>) {
        let at = self.rng.usize(..=block.len());
        match (block.get_mut(at), self.rng.u8(..8)) {
            (Some(Line::If(_, inner, _) | Line::Loop(_, inner)), ..5) => self.patch(inner, touched),
            (Some(Line::Match(arms)), ..4) => {
                let arm = self.rng.usize(..3);
                self.patch(&mut arms[arm].1, touched);
            }
            (Some(Line::Match(arms)), 4) => arms.swap(0, self.rng.usize(1..3)),
            (
                Some(Line::Yield(_, _, n) | Line::Plain(_, n) | Line::If(n, ..) | Line::Loop(n, _)),
                0 | 1 | 5,
            ) => {
                *n = self.literal();
                self.tuned.extend(block.get(at).and_then(|line| {
                    if let Line::Yield(id, ..) = line { Some(*id) } else { None }
                }));
            }
            (Some(_), 2 | 6) => _ = block.remove(at),
            (Some(_), 7) => {
                let line = block.remove(at);
                print(std::slice::from_ref(&line), false, touched);
                block.insert(self.rng.usize(..=block.len()), line);
            }
            _ => block.insert(at, self.line(0)),
        }
    }
}

/// `braces` is whether an arm of one line has them, which rustfmt decides by its length.
fn print(block: &[Line], braces: bool, yields: &mut Vec<u32>) -> String {
    let mut text = String::new();
    for line in block {
        let mut inner = |block| print(block, braces, yields);
        text += &match line {
            &Line::Yield(id, form, n) => {
                yields.push(id);
                match form {
                    0 => "yield_!();".to_owned(),
                    1 => format!("yield_!(Wait::frames({n}));"),
                    2 => format!("yield_from!(say(\"line {n}\"));"),
                    _ => format!("wait_until!(world.count > {n});"),
                }
            }
            Line::Plain(0, n) => format!("world.count += {n};"),
            Line::Plain(1, n) => format!("world.play(\"sound {n}\");"),
            Line::Plain(_, n) => format!("world.spawn({n}, true);"),
            Line::If(n, yes, no) => {
                format!("if world.hp < {n} {{ {} }} else {{ {} }}", inner(yes), inner(no))
            }
            Line::Loop(n, body) => format!("for _ in 0..{n} {{ {} }}", inner(body)),
            Line::Match(arms) => {
                let arms = arms.iter().map(|(n, body)| match (inner(body), body.len(), braces) {
                    (line, 1, false) => format!("{n} => {},", line.trim_end_matches(';')),
                    (lines, ..) => format!("{n} => {{ {lines} }}"),
                });
                format!("match world.mood {{ {} _ => {{}} }}", arms.collect::<String>())
            }
        };
    }
    text
}

/// Whether two yields are in one run of equal lines.
fn are_twins(block: &[Line], ids: [u32; 2]) -> bool {
    let text = |line| print(std::slice::from_ref(line), true, &mut Vec::new());
    let lines: Vec<_> = block.iter().map(|line| (line, text(line))).collect();
    let has = |run: &[(&Line, _)], id| {
        run.iter().any(|(line, _)| matches!(line, Line::Yield(own, ..) if *own == id))
    };
    lines.chunk_by(|a, b| a.1 == b.1).any(|run| has(run, ids[0]) && has(run, ids[1]))
        || block.iter().any(|line| match line {
            Line::If(_, yes, no) => are_twins(yes, ids) || are_twins(no, ids),
            Line::Match(arms) => arms.iter().any(|(_, body)| are_twins(body, ids)),
            Line::Loop(_, body) => are_twins(body, ids),
            _ => false,
        })
}

/// The identity and the saved name of each yield.
fn compile(body: &[Line], braces: bool) -> Vec<(u32, String)> {
    let mut ids = Vec::new();
    let body = print(body, braces, &mut ids);
    let item = format!("#[derive(Serialize)] fn script(#[context] world: &mut World) {{ {body} }}");
    let expansion = crate::expand(Default::default(), item.parse().unwrap()).to_string();
    let names = expansion.split("rename = \"").skip(2).filter_map(|rest| rest.split('"').next());
    let names: Vec<_> = names.map(str::to_owned).collect();
    assert_eq!(names.len(), ids.len());
    ids.into_iter().zip(names).collect()
}

#[test]
fn a_save_lands_on_its_own_yield_or_is_refused() {
    let patches = std::env::var("SAVE_PATCHES").map_or(500, |count| count.parse().unwrap());
    let (mut left_alone, mut loaded, mut undecidable, mut wrong) = (0, 0, 0, Vec::new());
    for seed in 0..patches {
        let mut author = Author { rng: Rng::with_seed(seed), count: 0, tuned: Vec::new() };
        let (old, mut touched) = (author.block(2), Vec::new());
        let mut new = old.clone();
        (0..author.rng.u8(1..4)).for_each(|_| author.patch(&mut new, &mut touched));
        let (before, after) = (compile(&old, true), compile(&new, author.rng.bool()));
        let names: Vec<_> = after.iter().map(|(_, name)| name.as_str()).collect();
        for (id, saved) in &before {
            let name = names
                .contains(&saved.as_str())
                .then_some(saved.as_str())
                .or_else(|| find_site(saved, &names));
            let landed =
                after.iter().find(|(_, other)| Some(other.as_str()) == name).map(|(id, _)| id);
            let is_changed = |id: &u32| {
                let is_in = |all: &[(u32, String)]| all.iter().any(|(other, _)| other == id);
                touched.contains(id)
                    || author.tuned.contains(id)
                    || !is_in(&before)
                    || !is_in(&after)
            };
            let other = landed.filter(|&landed| landed != id);
            if other.is_some_and(|other| {
                is_changed(id) && is_changed(other)
                    || [&old, &new].iter().any(|body| are_twins(body, [*id, *other]))
            }) {
                undecidable += 1;
            } else if other.is_some() {
                let [old, new] = [&old, &new].map(|body| print(body, true, &mut Vec::new()));
                let index =
                    |all: &[(u32, String)], id| all.iter().position(|(other, _)| other == id);
                let (from, to) = (index(&before, id), index(&after, landed.unwrap()));
                wrong.push(format!("seed {seed}, yield {from:?} as {to:?}\n{old}\n{new}"));
            }
            if !touched.contains(id) && after.iter().any(|(other, _)| other == id) {
                (left_alone, loaded) = (left_alone + 1, loaded + u32::from(landed.is_some()));
            }
        }
    }
    println!(
        "{loaded} of {left_alone} load; {undecidable} land on a look-alike, and {} wrongly",
        wrong.len()
    );
    wrong.sort_by_key(String::len);
    assert!(wrong.is_empty(), "{}", wrong[..wrong.len().min(12)].join("\n"));
    assert!(loaded * 100 >= left_alone * 95);
}
