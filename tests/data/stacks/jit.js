// Spends its time in a function that V8 compiles, under two more. It prints its pid, and a sum.
function innermost(n) {
    let sum = 0;
    for (let i = 0; i < n; i++) sum = (sum + i * i) % 1009;
    return sum;
}
function middle() { return innermost(20000) + 1; }
function outermost() {
    let sum = 0;
    for (let i = 0; i < 3000; i++) sum += middle();
    return sum;
}
setTimeout(() => console.log(process.pid, outermost()), 5);
