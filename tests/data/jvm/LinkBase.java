import java.net.URI;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** Links every class of java.base, which verifies it, and prints the names of those that have code. */
public class LinkBase {
    public static void main(String[] arguments) throws Exception {
        Path root = FileSystems.getFileSystem(URI.create("jrt:/")).getPath("/modules/java.base");
        StringBuilder names = new StringBuilder();
        try (Stream<Path> files = Files.walk(root)) {
            for (Path file : files.toList()) {
                String path = root.relativize(file).toString();
                if (!path.endsWith(".class") || path.equals("module-info.class")) continue;
                String name = path.substring(0, path.length() - ".class".length());
                Class.forName(name.replace('/', '.'), false, null).getDeclaredConstructors();
                if (new String(Files.readAllBytes(file), "ISO-8859-1").contains("\1\0\4Code")) names.append(name).append('\n');
            }
        }
        System.out.print(names);
    }
}
