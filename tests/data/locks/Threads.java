import java.util.stream.IntStream;

/** Threads that allocate and contend, so that the JVM's own locks are busy. */
public class Threads {
    static long total;

    public static void main(String[] arguments) {
        IntStream.range(0, 200_000).parallel().forEach(number -> {
            int length = String.valueOf(number).repeat(20).length();
            synchronized (Threads.class) {
                total += length;
            }
        });
        System.gc();
        System.out.println(total);
        System.exit(3);
    }
}
