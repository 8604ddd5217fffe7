/** Runs and ends in the way that its argument names. */
public class Awkward {
    static class Work {
        static int dive(int depth) { return dive(depth + 1) + 1; }
        static void after() {}
        static void tick() {}
        static long spin(long n) { for (int i = 0; i < 400_000_000; i++) n = n * 31 + (n >>> 7); return n; }
        static void quit() { System.exit(7); }
    }

    static class Cached extends RuntimeException {
        private static final long serialVersionUID = 1;
        static final Cached ONE = new Cached();
    }

    /** Four throws, of which one is passed on twice. */
    static void throwFour() {
        try { throw Cached.ONE; } catch (Cached e) { Work.after(); }
        try {
            synchronized (Cached.ONE) {
                try { throw Cached.ONE; } finally {
                    for (int i = 0; i < 2; i++) try { throw new Cached(); } catch (Cached e) { Work.after(); }
                }
            }
        } catch (Cached e) { Work.after(); }
    }

    /** Defines `Work` anew, and shows it only `Object`. */
    static class Sandbox extends ClassLoader {
        @Override protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (name.equals("java.lang.Object")) return Object.class;
            if (!name.equals("Awkward$Work")) throw new ClassNotFoundException(name);
            try (java.io.InputStream file = Awkward.class.getResourceAsStream(name + ".class")) {
                byte[] bytes = file.readAllBytes();
                return defineClass(name, bytes, 0, bytes.length);
            } catch (java.io.IOException e) { throw new ClassNotFoundException(name, e); }
        }
    }

    @SuppressWarnings("removal")
    public static class Guard extends SecurityManager {
        public Guard() {}
        @Override public void checkPermission(java.security.Permission permission) {}
        @Override public void checkPackageAccess(String name) {}
    }

    @SuppressWarnings({"deprecation", "removal"})
    static void stopWaiters() throws InterruptedException {
        for (int i = 0; i < 40; i++) {
            Thread waiter = new Thread(() -> {
                for (Object bell = new Object();;) synchronized (bell) {
                    Thread.currentThread().interrupt();
                    try { bell.wait(); } catch (InterruptedException e) { Work.tick(); }
                }
            });
            waiter.setDaemon(true);
            waiter.start();
            Thread.sleep(2);
            waiter.stop();
            waiter.join(5000);
            if (waiter.isAlive()) throw new IllegalStateException("it was not stopped");
        }
    }

    public static void main(String[] arguments) throws Exception {
        switch (arguments[0]) {
            case "overflow" -> {
                for (int i = 0; i < 8; i++) try { Work.dive(0); } catch (StackOverflowError e) { Work.after(); }
            }
            case "spin" -> System.out.println(Work.spin(1));
            case "throw" -> { for (int i = 0; i < 50; i++) throwFour(); }
            case "stop" -> stopWaiters();
            case "sandbox" -> {
                java.lang.reflect.Method tick = new Sandbox().loadClass("Awkward$Work").getDeclaredMethod("tick");
                tick.setAccessible(true);
                tick.invoke(null);
            }
            case "exit" -> {
                Thread busy = new Thread(() -> { for (;;) Work.tick(); });
                busy.start();
                Thread.sleep(20);
                Work.quit();
            }
            case "crowd" -> {
                java.util.concurrent.CountDownLatch started = new java.util.concurrent.CountDownLatch(300);
                for (int i = 0; i < 300; i++) {
                    Thread daemon = new Thread(() -> {
                        Work.after();
                        started.countDown();
                        for (;; java.util.concurrent.locks.LockSupport.parkNanos(20_000_000)) Work.tick();
                    });
                    daemon.setDaemon(true);
                    daemon.start();
                }
                started.await();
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
