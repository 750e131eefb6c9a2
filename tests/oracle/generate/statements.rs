//! Writes random statements.

use super::{Type, Writer};

/// Standard names on a type of the prelude, whose methods log. `@` is a suspension. Some of these
/// have to be refused.
const HOSTILE: [&str; 22] = [
    "let fake = Fake(Guard(0)); let got = fake.get(1); @; log!(\"{got:?}\");",
    "let fake = Fake(Guard(0)); let _got = fake.as_ref(); @;",
    "let fake = Fake(Guard(0)); let got = &fake[1]; @; got.peek();",
    "let fake = Fake(Guard(0)); let got = &fake.0; @; got.peek();",
    "let fake = Fake(Guard(0)); for k in fake.iter() { @; mark(k); }",
    "let fake = Fake(Guard(0)); let ks = fake.keys(); for k in ks.cycle().take(3) { @; mark(k); }",
    "let mut fake = Fake(Guard(0)); for k in fake.drain(..) { @; mark(k); }",
    "let _unit = Unit; @;",
    "let pair = (Guard(0), 1); let part = move|| pair.1; @; mark(part());",
    "let fake = Fake(Guard(0)); fake.take(); @; fake.clone(); @;",
    "let shell = Shell(Guard(0), (Guard(1), 2)); let got = &shell.deep; @; got.peek();",
    "let shell = Shell(Guard(0), (Guard(1), 2)); let got = &shell.1.0; @; got.peek(); shell.deep.peek();",
    "{ macro_rules! vec { ($n:expr) => { Guard(mark($n)) }; } let _list = vec![1]; @; }",
    "let fake = Fake(Guard(0)); let (_a, b) = fake.split_at(1); @; b.peek();",
    "let line = format!(\"a {}\", roll(9)); if let Some((_, b)) = line.split_once(' ') { @; log!(\"{b}\"); }",
    "let mut all = kit(1).list.into_iter().collect::<Vec<_>>(); let (a, b) = all.split_at_mut(roll(3) as usize); @; b[0].add(a.len() as i32);",
    "let all = kit(1).list; match all.as_slice() { [a, rest @ ..] if flip() => { @; look(a, rest.len() as i32); } _ => {} }",
    "let (mut a, mut b) = (Guard(1), kit(2)); for g in [&mut a, &mut b.banner] { @; g.add(1); }",
    "let (a, b) = (Guard(1), Guard(2)); for g in [&a, &b, &a].into_iter().rev().filter(|g| g.peek() > roll(8)) { @; g.peek(); }",
    "let all = vec![Guard(1), Guard(2)]; let mut at = &all[roll(2) as usize]; while flip() { @; look(at, at.0); at = &all[roll(3) as usize]; }",
    "let all = vec![Guard(1), Guard(2), Guard(3)]; for run in all.chunk_by(|a, _| a.peek() > roll(8)) { @; log!(\"{run:?}\"); }",
    "let name = format!(\" {}\", roll(9)); let text = if flip() { \"none\" } else { name.trim() }; @; log!(\"{text}\");",
];

impl Writer {
    pub(super) fn statements(&mut self, most: u8) -> String {
        let count = self.rng.u8(1..=most);
        let mut statement = || loop {
            let kinds = if self.fuel == 0 { 23 } else { 46 };
            let kind = self.rng.u8(..kinds);
            self.fuel = self.fuel.saturating_sub(u32::from(kind >= 23));
            if let Some(text) = if kind < 23 { self.simple(kind) } else { self.compound(kind - 23) }
            {
                return text;
            }
        };
        (0..count).map(|_| statement()).collect::<Vec<_>>().join(" ")
    }

    fn simple(&mut self, kind: u8) -> Option<String> {
        Some(match kind {
            0..=3 => format!("{};", self.suspension()),
            4..=6 => {
                let ty = self.rng.choice([
                    Type::Guard,
                    Type::Guard,
                    Type::Guard,
                    Type::Maybe,
                    Type::Pair,
                    Type::Choice,
                    Type::List,
                ])?;
                let value = self.value(ty);
                format!("let mut {} = {value};", self.variable(ty))
            }
            7 => {
                let value = self.number();
                format!("let mut {} = {value};", self.variable(Type::Number))
            }
            8 => format!("log!(\"{{}}\", {});", self.read(Type::Number)?),
            9 => {
                let value = self.value(Type::Guard);
                format!("{} = {value};", self.pick(|v| v.ty == Type::Guard && !v.frozen)?.name)
            }
            10 => {
                let source = self.rng.bool().then(|| self.freeze(Type::Guard)).flatten();
                let source = source
                    .or_else(|| Some(format!("{}.1", self.freeze(Type::Pair)?)))
                    .unwrap_or_else(|| format!("Guard({})", self.id()));
                format!("let {} = &{source};", self.variable(Type::Borrow))
            }
            11 => {
                let (pair, wildcard_first) = (self.value(Type::Pair), self.rng.bool());
                let name = self.variable(Type::Guard);
                if wildcard_first {
                    format!("let (_, mut {name}) = {pair};")
                } else {
                    format!("let (mut {name}, _) = {pair};")
                }
            }
            12 => format!("if flip() {{ drop({}); }}", self.take(Type::Guard)?),
            13 => {
                let (jump, label) =
                    (self.rng.choice(["break", "continue"])?, self.rng.choice(self.loops.clone())?);
                format!("if flip() {{ {jump} {label}; }}")
            }
            14 => self
                .rng
                .choice(["risk();", "bail!(roll(5) == 0);", "if roll(5) == 0 { return mark(0); }"])?
                .into(),
            15 if self.is_script => {
                let (id, pause) = (self.id(), if self.rng.bool() { self.pause() } else { "" });
                format!("defer! {{ log!(\"defer {id}\"); }} {pause};")
            }
            16 => {
                let source = self.freeze(Type::Guard)?;
                format!("let {} = |k| look(&{source}, k);", self.variable(Type::Closure))
            }
            17 => {
                let name = format!("total{}", self.id());
                format!(
                    "let {name} = world.total_mut(); if let Some(t) = &{name} {{ log!(\"{{t}}\"); }} world.total += 1;"
                )
            }
            18 => format!("{}.add(1);", self.change(Type::Guard)?),
            19 => {
                let value = self.number();
                format!("{0} += {value}; {0} %= 100;", self.change(Type::Number)?)
            }
            20 => {
                let (id, pause) = (self.id(), self.suspension());
                let name = self.variable(Type::Table);
                format!(
                    "{pause}; let mut {name} = [{id}; 40]; {}; {name}[1] += 1;",
                    self.suspension()
                )
            }
            21 => {
                let (value, name) = (self.number(), self.change(Type::Table)?);
                if self.rng.bool() {
                    format!("{name}[2] = {value};")
                } else {
                    format!("{name} = [{value}; 40];")
                }
            }
            22 => format!("log!(\"{{:?}}\", &{}[..3]);", self.read(Type::Table)?),
            _ => return None,
        })
    }

    fn compound(&mut self, kind: u8) -> Option<String> {
        Some(match kind {
            0 | 1 => format!("if {} {}", self.condition(), self.block()),
            2 | 3 => format!("if {} {} else {}", self.condition(), self.block(), self.block()),
            4 => format!("{};", self.number()),
            5 => self.block(),
            6 => self.looped(|this| {
                format!("while {}", this.condition().replace(" || ", " && flip() && "))
            }),
            7 => self.looped(|this| format!("for mut {} in 0..2", this.variable(Type::Number))),
            8 => {
                let list = self.value(Type::List);
                self.looped(|this| format!("for mut {} in {list}", this.variable(Type::Guard)))
            }
            9 => {
                let adaptors = [
                    "",
                    ".rev()",
                    ".skip(1)",
                    ".step_by(2).rev()",
                    ".take(2).rev()",
                    ".filter(|g| g.peek() > roll(8))",
                    ".rev().skip(1).step_by(2)",
                ];
                let (list, adaptor) = (self.freeze(Type::List)?, self.rng.choice(adaptors)?);
                self.looped(|this| format!("for (mut {}, {}) in {list}.iter(){adaptor}.enumerate().map(|(i, g)| (i as i32, g.0))", this.declare("i".into(), Type::Number), "_"))
            }
            10 => {
                let adaptors = [
                    "",
                    ".rev()",
                    ".skip(1).rev()",
                    ".step_by(2)",
                    ".filter(|g| g.peek() > roll(8))",
                ];
                let (list, adaptor) = (self.freeze(Type::List)?, self.rng.choice(adaptors)?);
                self.looped(|this| {
                    format!("for {} in {list}.iter(){adaptor}", this.variable(Type::Borrow))
                })
            }
            11 | 12 => self.choice(Self::block),
            13 => {
                let (maybe, link) = (
                    self.value(Type::Maybe),
                    if self.has_chains && self.rng.bool() { " && flip()" } else { "" },
                );
                let maybe = if self.rng.u8(..3) == 0 {
                    format!("Guard({}).pass({maybe})", self.id())
                } else {
                    maybe
                };
                let then = self.scoped(|this| {
                    format!(
                        "Some(mut {}) = {maybe}{link} {}",
                        this.variable(Type::Guard),
                        this.block()
                    )
                });
                format!("if let {then} else {}", self.block())
            }
            14 => {
                let (maybe, otherwise) = (self.value(Type::Maybe), self.block());
                format!(
                    "let Some(mut {}) = {maybe} else {{ {otherwise} return 0; }};",
                    self.variable(Type::Guard)
                )
            }
            15 => {
                let (list, adaptor) =
                    (self.take(Type::List)?, self.rng.choice(["", ".rev()", ".skip(1)"])?);
                self.looped(|this| {
                    format!("for mut {} in {list}.drain(..){adaptor}", this.variable(Type::Guard))
                })
            }
            16 => {
                let (id, adaptor) =
                    (self.id(), self.rng.choice(["", ".rev()", ".cycle().take(3)"])?);
                let items = self.looped(|this| {
                    format!("for {} in map{id}.values(){adaptor}", this.variable(Type::Borrow))
                });
                format!("let map{id} = map({id}); {items}")
            }
            17 => {
                let (id, before) = (self.id(), self.block());
                let rest = match self.rng.u8(..3) {
                    0 => self.looped(|this| {
                        format!("for mut {} in kit{id}.list", this.variable(Type::Guard))
                    }),
                    1 => self.scoped(|this| {
                        format!(
                            "if let Some(mut {}) = kit{id}.maybe {}",
                            this.variable(Type::Guard),
                            this.block()
                        )
                    }),
                    _ => format!(
                        "let Kit {{ list: mut {}, .. }} = kit{id};",
                        self.variable(Type::List)
                    ),
                };
                format!("let kit{id} = kit({id}); {before} {rest}")
            }
            18 => self.rng.choice(HOSTILE)?.replace('@', self.pause()),
            19 => {
                let (test, first, second) =
                    (self.condition(), self.freeze(Type::Guard)?, self.freeze(Type::Guard)?);
                let (name, pause) = (format!("chosen{}", self.id()), self.suspension());
                format!(
                    "let {name} = if {test} {{ &{first} }} else {{ &{second} }}; {pause}; {name}.peek();"
                )
            }
            20 => {
                let (id, pause) = (self.id(), self.suspension());
                let search = self.rng.choice([
                    "find(|g| g.peek() > roll(8))",
                    "rev().nth(1)",
                    "max_by_key(|g| g.0)",
                ])?;
                format!(
                    "let mut all = vec![Guard({id}), Guard(-{id})]; if let Some(found) = all.iter_mut().{search} {{ {pause}; found.add(1); }}"
                )
            }
            21 => {
                let (id, pause) = (self.id(), self.pause());
                let adaptor = self.rng.choice(["", ".rev()", ".skip(1)"])?;
                format!(
                    "let mut table = map({id}); for (key, value) in table.iter_mut(){adaptor} {{ {pause}; value.add(*key); }}"
                )
            }
            _ => {
                let name = format!("late{}", self.id());
                let (before, value) = (self.block(), self.value(Type::Guard));
                format!("let {name}; {before} if flip() {{ {name} = {value}; }}")
            }
        })
    }

    fn looped(&mut self, head: impl FnOnce(&mut Self) -> String) -> String {
        let (label, outer) = (format!("'l{}", self.id()), std::mem::take(&mut self.loops));
        // In its head, nothing is moved from outside, and nothing jumps.
        let depth = outer.len();
        self.variables.iter_mut().for_each(|variable| variable.loops += 100);
        let text = self.scoped(|this| {
            let head = head(this);
            this.loops = outer;
            this.loops.push(label.clone());
            this.variables
                .iter_mut()
                .filter(|variable| variable.loops < 100)
                .for_each(|variable| variable.loops = depth + 1);
            format!("{label}: {head} {}", this.block())
        });
        self.variables.iter_mut().for_each(|variable| variable.loops -= 100);
        self.loops.pop();
        text
    }

    pub(super) fn choice(&mut self, body: fn(&mut Self) -> String) -> String {
        let borrowed = self.rng.bool().then(|| self.freeze(Type::Choice)).flatten();
        let (ty, mutable) =
            if borrowed.is_some() { (Type::Borrow, "") } else { (Type::Guard, "mut ") };
        let scrutinee =
            borrowed.map_or_else(|| self.value(Type::Choice), |name| format!("&{name}"));
        let patterns = [
            self.rng.choice(["Choice::Two(@, _)", "Choice::Two(_, @)", "Choice::Two(..)"]),
            self.rng.choice(["Choice::Named { guard: @, n: _ }", "Choice::Named { .. }"]),
        ];
        let arms = patterns.map(|pattern| {
            let guard = if self.rng.u8(..4) == 0 {
                format!(
                    " if yield_from!({}(Guard(0), roll(3))) > roll(8)",
                    if self.is_script { "script_child" } else { "child" }
                )
            } else {
                String::new()
            };
            self.scoped(|this| {
                let pattern = pattern.unwrap_or_default();
                let name = if pattern.contains('@') { this.variable(ty) } else { String::new() };
                format!(
                    "{}{guard} => {}",
                    pattern.replace('@', &format!("{mutable}{name}")),
                    body(this)
                )
            })
        });
        format!("match {scrutinee} {{ {} _ => {} }}", arms.join(" "), body(self))
    }
}
