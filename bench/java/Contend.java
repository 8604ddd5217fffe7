import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.ReentrantLock;

/** Four threads on one fair lock, so that each acquisition parks. Prints a sum, and the processor's nanoseconds for one. */
public class Contend {
    static final int THREADS = 4, ACQUISITIONS = 200_000;
    static final ReentrantLock LOCK = new ReentrantLock(true);
    static long sum;
    static int running;

    static void add(boolean isLast) {
        LOCK.lock();
        try {
            // A thread that ran alone would never park.
            while (running > 1 && !LOCK.hasQueuedThreads()) Thread.yield();
            sum++;
            if (isLast) running--;
        } finally {
            LOCK.unlock();
        }
    }

    static void round() throws InterruptedException {
        Semaphore ended = new Semaphore(0);
        running = THREADS;
        for (int i = 0; i < THREADS; i++) {
            new Thread(() -> {
                for (int left = ACQUISITIONS / THREADS; left > 0; left--) add(left == 1);
                ended.release();
            }).start();
        }
        ended.acquire(THREADS);
    }

    public static void main(String[] arguments) throws InterruptedException {
        OperatingSystemMXBean system = (OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
        round();
        long start = system.getProcessCpuTime();
        round();
        System.out.println(sum + " " + (system.getProcessCpuTime() - start) / ACQUISITIONS);
    }
}
