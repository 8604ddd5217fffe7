/** Runs and ends in the way that its argument names. */
public class Awkward {
    static class Work {
        static int dive(int depth) { return dive(depth + 1) + 1; }
        static void after() {}
        static void tick() {}
        static long spin(long n) { for (int i = 0; i < 400_000_000; i++) n = n * 31 + (n >>> 7); return n; }
        static void quit() { System.exit(7); }
    }

    public static void main(String[] arguments) throws Exception {
        switch (arguments[0]) {
            case "overflow" -> {
                for (int i = 0; i < 8; i++) try { Work.dive(0); } catch (StackOverflowError e) { Work.after(); }
            }
            case "spin" -> System.out.println(Work.spin(1));
            case "exit" -> {
                Thread busy = new Thread(() -> { for (;;) Work.tick(); });
                busy.start();
                Thread.sleep(20);
                Work.quit();
            }
            // It ticks a hundred times for each byte that it reads, and then answers.
            default -> {
                do {
                    for (int i = 0; i < 100; i++) Work.tick();
                    System.out.println("ticked");
                } while (System.in.read() >= 0);
            }
        }
    }
}
