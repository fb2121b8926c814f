import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.net.URI;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.StringJoiner;

/** Runs the commands of console_test.go with JDBC, on a HikariCP pool of one connection. */
public class Console {
  static HikariDataSource pool;
  static Connection connection;

  public static void main(String[] unused) throws Exception {
    var input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null; ) {
      try {
        System.out.println("ok " + run(line.split("\t")));
      } catch (Exception thrown) {
        var e = (SQLException) (thrown instanceof SQLException ? thrown : thrown.getCause());
        System.out.println("error " + e.getClass().getSimpleName() + " " + e.getSQLState() + " " + e.getErrorCode() + " " + e.getMessage().split("\n")[0]);
      }
    }
  }

  static String run(String[] words) throws Exception {
    if (words[0].equals("query") || words[0].equals("impatient")) {
      return query(words);
    }
    if (connection != null) {
      connection.close();
    }
    if (!words[0].equals("renew") && pool != null) {
      pool.close();
    }
    if (words[0].equals("connect")) {
      pool = new HikariDataSource(configFor(new URI(words[1])));
    }
    connection = words[0].equals("close") ? null : pool.getConnection();
    return "";
  }

  static HikariConfig configFor(URI url) {
    var config = new HikariConfig();
    String scheme = url.getScheme().equals("mysql") ? "mariadb" : "postgresql";
    String options = url.getQuery() == null ? "" : "?" + url.getQuery();
    config.setJdbcUrl("jdbc:" + scheme + "://" + url.getHost() + ":" + url.getPort() + url.getPath() + options);
    config.setUsername(url.getUserInfo().split(":")[0]);
    config.setPassword(url.getUserInfo().split(":")[1]);
    config.setMaximumPoolSize(1);
    return config;
  }

  static String query(String[] words) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(words[1])) {
      statement.setQueryTimeout(words[0].equals("impatient") ? 1 : 0);
      if (words.length > 2) {
        statement.setString(1, words[2]);
      }
      var rows = new StringJoiner(";");
      if (statement.execute()) {
        for (ResultSet result = statement.getResultSet(); result.next(); ) {
          var row = new StringJoiner(",");
          for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
            row.add(result.getString(i));
          }
          rows.add(row.toString());
        }
      }
      return rows.toString();
    }
  }
}
