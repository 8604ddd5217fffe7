import java.util.Arrays;
import java.util.Random;
import java.util.TreeMap;

/** Sorts, hashes and allocates. Prints a sum and the nanoseconds of the best round, once the JIT has settled. */
public class Compute {
    static long round() {
        int[] numbers = new Random(1).ints(200_000).toArray();
        TreeMap<String, Integer> counts = new TreeMap<>();
        for (int number : numbers) counts.merge(Integer.toString(number % 5000), 1, Integer::sum);
        Arrays.sort(numbers);
        return Arrays.hashCode(numbers) + counts.hashCode();
    }

    static void startThreads(int count) throws InterruptedException {
        long start = System.nanoTime();
        for (int i = 0; i < count; i++) {
            Thread thread = new Thread();
            thread.start();
            thread.join();
        }
        System.out.println(count + " " + (System.nanoTime() - start) / count);
    }

    public static void main(String[] arguments) throws InterruptedException {
        if (arguments[0].equals("threads")) {
            startThreads(2000);
            return;
        }
        long best = Long.MAX_VALUE, sum = 0;
        for (int i = Integer.parseInt(arguments[0]); i > 0; i--) {
            long start = System.nanoTime();
            for (int j = 0; j < 4; j++) sum += round();
            best = Math.min(best, System.nanoTime() - start);
        }
        System.out.print(sum);
        System.out.print(' ');
        System.out.println(best);
    }
}
