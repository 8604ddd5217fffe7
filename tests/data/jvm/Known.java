import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.IntUnaryOperator;

/** Makes known numbers of calls, throws, blocks and waits in the nested classes, and prints what they compute. */
public class Known {
    static class Oops extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    record Point(int x, long y) implements Comparable<Point> {
        public int compareTo(Point other) { return x - other.x; }
    }

    interface Shape {
        default double area() { return 2.5; }
    }

    static class Work implements Shape {
        static int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
        static int viaLambda(int n) { IntUnaryOperator twice = i -> 2 * i; return twice.applyAsInt(n); }
        synchronized long guarded(long n) { return n + 1; }
        static void fail(int depth) { if (depth == 0) throw new Oops(); fail(depth - 1); }
        void failInside() { synchronized (this) { try { fail(0); } finally { guarded(0); } } }
        static int caught() { try { fail(0); return 0; } catch (Oops e) { return 1; } }
        static int pick(int n) {
            do { n--; } while (n > 1000);
            switch (n) { case 1: return 10; case 2: return 20; case 3: return 30; default: break; }
            switch (n) { case 7: return 70; case 700: return 7; default: return new StringBuilder(n > 5 ? "a" : "bc").length(); }
        }
        static Object[] allocate() { return new Object[] {new byte[1000], new Work()}; }
        static int größe𝒳() { return 1; }
    }

    static class Base {
        Base(int n) { if (n == 1) throw new Oops(); }
    }

    static class Derived extends Base {
        Derived(int n) { this(n, 0L); }
        Derived(int n, long unused) { super(n == 0 ? check() : n); if (n == 2) throw new Oops(); }
        static int check() { throw new Oops(); }
    }

    /** Its superclass is not traced, and throws. */
    static class Sized extends ArrayList<Object> {
        private static final long serialVersionUID = 1;
        Sized(int capacity) { super(capacity); }
    }

    /** Its superclass is not traced, and calls back. */
    static class Counted extends HashSet<Object> {
        private static final long serialVersionUID = 1;
        Counted(Collection<?> items) { super(items); }
        @Override public boolean add(Object item) { return super.add(item); }
    }

    static class Gate {}

    static class Bell {}

    static Thread start(String name, Runnable work, java.util.function.Predicate<Thread> isStuck) {
        Thread thread = new Thread(work, name);
        thread.start();
        while (!isStuck.test(thread)) Thread.onSpinWait();
        return thread;
    }

    static void enter(Gate gate) { synchronized (gate) { Thread.onSpinWait(); } }

    static void acquire(ReentrantLock lock) { lock.lock(); lock.unlock(); }

    static void waits() throws InterruptedException {
        Gate[] gates = {new Gate(), new Gate()};
        for (int i = 0; i < 5; i++) {
            Gate gate = gates[i % 2];
            Thread blocked;
            synchronized (gate) { blocked = start("blocked", () -> enter(gate), t -> t.getState() == Thread.State.BLOCKED); }
            blocked.join();
        }
        Bell bell = new Bell();
        for (int i = 0; i < 3; i++) synchronized (bell) { bell.wait(1); }
        try { bell.wait(1); } catch (IllegalMonitorStateException expected) { System.out.println("not the owner"); }

        ReentrantLock lock = new ReentrantLock();
        for (int i = 0; i < 4; i++) {
            lock.lock();
            Thread parked = start("线程 😀 \"é\"", () -> acquire(lock), t -> t.getState() == Thread.State.WAITING);
            lock.unlock();
            parked.join();
        }
        Condition never = lock.newCondition();
        lock.lock();
        never.awaitNanos(200_000_000);
        lock.unlock();
        Thread.currentThread().setName("renamed \ud800");
        LockSupport.parkNanos(1000);
    }

    public static void main(String[] arguments) throws InterruptedException {
        long sum = Work.fib(10) + Work.größe𝒳();
        Work work = new Work();
        for (int i = 0; i < 20; i++) sum += Work.viaLambda(i) + work.guarded(i) + Work.pick(i) + (long) work.area();
        for (int i = 0; i < 6; i++) sum += ((Comparable<Point>) new Point(i, i)).compareTo(new Point(1, 1));
        for (int i = 0; i < 7; i++) sum += Work.caught() + Work.allocate().length;
        try { Work.fail(3); } catch (Oops e) { sum += e.getStackTrace()[0].getLineNumber() + e.getStackTrace().length; }
        try { work.failInside(); } catch (Oops e) { sum++; }
        for (int i = 0; i < 4; i++) try { new Derived(i); } catch (Oops e) { sum++; }
        for (int capacity : new int[] {-1, -1, 1}) try { new Sized(capacity); } catch (IllegalArgumentException e) { sum++; }
        sum += new Counted(List.of(1, 2, 3)).size();
        waits();
        System.gc();
        // The JVM reports frees on a thread of its own.
        Thread.sleep(100);
        System.out.println(sum);
    }
}
