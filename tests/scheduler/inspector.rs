use coroutine_runtime::Waiting;
use coroutine_runtime::prelude::*;

use crate::support::*;

#[co::coroutine]
#[derive(Debug)]
fn walk(steps: u8) {
    yield_!(Wait::seconds(1.0));
    yield_!(Wait::frames(steps.into()));
}

#[co::coroutine]
fn brain(alarm: Signal) {
    yield_from!(race(walk(3), Wait::signal(alarm)));
}

#[test]
fn it_shows_the_stack_the_waits_and_the_locals() {
    let mut rig = Rig::default();
    let alarm = rig.scheduler.signal();
    let id = rig.scheduler.start_as(&mut rig.game, (Owner(7), "guard\n1"), brain(alarm));
    rig.start(walk(9));
    rig.run(3);
    rig.scheduler.pause(id);
    rig.run(2);
    let (file, size) = (file!(), size_of_val(&brain::<Game>(alarm)));
    let expected = format!(
        "#1 \"guard\\n1\" of Owner(7), {size} bytes, paused\n\
         └─ brain at {file}:15\n   \
            └─ race\n      \
               ├─ walk at {file}:9, waits 0.700 s: Seconds {{ steps: 3 }}\n      \
               └─ wait, waits for Signal(1)\n\
         #2, 2 bytes\n\
         └─ walk at {file}:9, waits 0.500 s: Seconds {{ steps: 9 }}\n"
    );
    assert_eq!(rig.scheduler.inspect().to_string(), expected);
    let report = &rig.scheduler.inspect_only(Owner(7)).0[0];
    assert_eq!(report.call.children[0].children[0].waiting, Some(Waiting::Time(TENTH * 7)));
}

#[test]
fn a_diagram_escapes_the_users_text() {
    #[co::coroutine(yields = &'static str)]
    fn talk() {
        loop {
            yield_!("a --> b;\"<i>");
        }
    }
    let line = line!() - 4;
    let expected = format!(
        "stateDiagram-v2\n    state \"talk\" as s0\n    [*] --> s0\n    s0 --> s1\n    \
         state \"YieldLoop, line {line}\" as s1\n    s1 --> s2\n    \
         state \"Yield, line {}#58;#32;#34;a#32;#45;#45;#62;#32;b#59;#92;#34;#60;i#62;#34;\" as s2\n    s2 --> s1\n",
        line + 1
    );
    assert_eq!(talk().diagram().unwrap(), expected);
}
