import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** Eight clients of one H2 database in memory. */
public class Database {
    static final String URL = "jdbc:h2:mem:shop;DB_CLOSE_DELAY=-1;LOCK_TIMEOUT=60000";

    static void serve(int client) {
        Random random = new Random(client);
        for (int visit = 0; visit < 40; visit++) {
            try (Connection connection = DriverManager.getConnection(URL);
                 PreparedStatement insert = connection.prepareStatement("INSERT INTO sale (item, price) VALUES (?, 1)");
                 PreparedStatement count = connection.prepareStatement("SELECT COUNT(*) FROM sale WHERE item = ?")) {
                for (int i = 0; i < 100; i++) {
                    insert.setInt(1, random.nextInt(1000));
                    insert.executeUpdate();
                    count.setInt(1, random.nextInt(1000));
                    count.executeQuery().close();
                }
            } catch (SQLException e) {
                throw new IllegalStateException(e);
            }
        }
    }

    public static void main(String[] arguments) throws Exception {
        try (Connection connection = DriverManager.getConnection(URL); Statement statement = connection.createStatement()) {
            statement.execute("CREATE TABLE sale (id IDENTITY PRIMARY KEY, item INT, price INT); CREATE INDEX ON sale (item)");
        }
        List<Thread> clients = new ArrayList<>();
        for (int i = 0; i < 8; i++) {
            int client = i;
            clients.add(new Thread(() -> serve(client)));
        }
        clients.forEach(Thread::start);
        for (Thread client : clients) client.join();
    }
}
