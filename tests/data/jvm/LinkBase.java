import java.net.URI;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** Lists the classes of java.base that have code. Given that list, it links them, which verifies them. */
public class LinkBase {
    public static void main(String[] arguments) throws Exception {
        if (arguments.length > 0) {
            for (String name : Files.readAllLines(Path.of(arguments[0])))
                Class.forName(name.replace('/', '.'), false, null).getDeclaredMethods();
            return;
        }
        Path root = FileSystems.getFileSystem(URI.create("jrt:/")).getPath("/modules/java.base");
        try (Stream<Path> files = Files.walk(root)) {
            for (Path file : files.toList()) {
                String path = root.relativize(file).toString();
                if (path.endsWith(".class") && new String(Files.readAllBytes(file), "ISO-8859-1").contains("\1\0\4Code"))
                    System.out.println(path.substring(0, path.length() - ".class".length()));
            }
        }
    }
}
